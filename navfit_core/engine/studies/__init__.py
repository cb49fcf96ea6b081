"""Questions that span several runs, for any family. A suite imports this only if it asks one."""
