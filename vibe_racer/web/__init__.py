"""The pit wall in a browser: a face over `operations/`, with no logic of its own."""
