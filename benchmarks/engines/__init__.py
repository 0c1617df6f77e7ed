"""Each engine, as a process that runs jobs. The rivals import this where there is no Interlock."""
