PLUGIN := reserved
