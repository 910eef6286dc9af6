// Stands in for the HIP runtime, of which hiprtc asks only the current device's name.
#include <string.h>

enum { ARCH_NAME_OFFSET = 1160 };

int hipGetDevice(int *device) {
  *device = 0;
  return 0;
}

int hipGetDevicePropertiesR0600(char *properties, int device) {
  strcpy(properties + ARCH_NAME_OFFSET, "gfx90a:sramecc+:xnack-");
  return device;
}
