"""The item pipelines that every record passes: deduplicate, validate, score, monitor, select."""
