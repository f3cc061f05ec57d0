"""The scikit-learn estimators, and grouped importance for any table."""
