global.booted = true;
