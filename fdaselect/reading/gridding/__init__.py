"""Stage 5: each parameter's kind, and its values on an even grid."""
