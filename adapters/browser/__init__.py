"""The console: a page of plain JavaScript modules that uses only the server's public routes."""
