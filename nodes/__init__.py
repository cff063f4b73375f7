"""The bundled node types, one a file."""
