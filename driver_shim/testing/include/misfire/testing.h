// The test kit; docs/kit.md shows it at work. <misfire/testing/generators.h> adds RapidCheck generators.
#pragma once

#include <misfire/testing/failing_memory.h>
#include <misfire/testing/matchers.h>
#include <misfire/testing/mock_driver.h>
#include <misfire/testing/parking.h>
#include <misfire/testing/sweep.h>
#include <misfire/testing/sweep_process.h>
#include <misfire/testing/testbed.h>
