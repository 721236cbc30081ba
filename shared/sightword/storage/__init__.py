"""Where everything is kept: the Store protocol, the file format, the write log and the manifest."""
