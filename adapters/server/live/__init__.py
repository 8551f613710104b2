"""What `aepo shadow --site` serves."""
