"""`serve` among sites that misbehave."""
