"""The audit of one site: every check, count and score. No Scrapy, socket or clock in here."""
