"""Every write to the database, and the dataset read. Services take the time as an argument, so nothing has to sleep."""
