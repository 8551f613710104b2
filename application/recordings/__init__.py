"""From the series that a source holds to the history of each pipeline in it."""
