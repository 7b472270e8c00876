"""The item pipelines that every record passes: deduplicate, validate, score, select."""
