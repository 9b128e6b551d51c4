"""The study file: its schema, its checks, and the screens that it compiles to. Nothing here touches a database."""
