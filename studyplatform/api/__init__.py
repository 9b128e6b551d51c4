"""The REST API, under /api/v1/. It does what the admin does, through the same services and with the same roles."""
