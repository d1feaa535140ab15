"""The site: services, the REST interface and the pages."""
