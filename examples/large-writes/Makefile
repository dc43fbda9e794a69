PLUGIN := large-writes
