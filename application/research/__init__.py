"""Episodes, policies, their grading and their training."""
