"""Arms at a tote and a table, judged by their URDFs' own meshes."""
