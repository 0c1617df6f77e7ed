"""The HTTP door: routes, identity, the console and the daemon that serves them."""
