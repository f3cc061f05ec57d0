"""What a curve does on a stretch of its axis, and which stretch matters."""
