"""Values, digests, errors and limits. Nothing here touches the disk or starts a process."""
