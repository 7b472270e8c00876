"""What to fetch next for a site, and what each answer means."""
