// A library, and a driver that needs it.
#ifdef AS_DRIVER
extern "C" int needed_function();
extern "C" int driver_function() { return needed_function(); }
#else
extern "C" int needed_function() { return 0; }
#endif
