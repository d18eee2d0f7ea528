"""What AdCP says: its tasks, resources, versions, schemas and requirements."""

DOCS_URL = "https://docs.adcontextprotocol.org/docs"
