"""Each environment's pydantic models, and how its observations and actions are written."""
