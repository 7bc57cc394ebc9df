#include "reference_ops/test_support.h"
