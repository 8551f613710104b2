"""From the fields, units and spellings that telemetry comes in to the ten signals."""
