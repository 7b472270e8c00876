"""The Scrapy side: the components that carry out each site's plan."""
