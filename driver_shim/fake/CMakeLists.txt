# Each families.cpp declares what the files after it define.
misfire_add_library(fake
  src/fake_driver.cpp
  src/api/bind.cpp src/api/call_checks.cpp src/api/capture_rules.cpp src/api/captured_copies.cpp
  src/api/captured_memory.cpp src/api/green_streams.cpp src/api/request.cpp src/api/waiting.cpp
  src/api/context/families.cpp src/api/context/activation.cpp src/api/context/context_calls.cpp
  src/api/context/device_calls.cpp src/api/context/device_resource_calls.cpp src/api/context/green_calls.cpp
  src/api/context/limit_calls.cpp src/api/context/peer_calls.cpp
  src/api/execution/families.cpp src/api/execution/event_calls.cpp src/api/execution/launch_attributes.cpp
  src/api/execution/launch_calls.cpp src/api/execution/launch_events.cpp src/api/execution/launch_shape.cpp
  src/api/execution/occupancy_calls.cpp src/api/execution/old_launch_calls.cpp
  src/api/execution/stream_attribute_calls.cpp src/api/execution/stream_calls.cpp src/api/execution/value_calls.cpp
  src/api/graphs/families.cpp src/api/graphs/capture_calls.cpp src/api/graphs/graph_attribute_calls.cpp
  src/api/graphs/graph_calls.cpp src/api/graphs/graph_drawing_calls.cpp src/api/graphs/graph_exec_calls.cpp
  src/api/graphs/graph_launch_calls.cpp src/api/graphs/graph_memory_calls.cpp src/api/graphs/graph_node_calls.cpp
  src/api/graphs/graph_parameter_calls.cpp src/api/graphs/graph_update_calls.cpp src/api/graphs/nested_tasks.cpp
  src/api/graphs/tasks.cpp src/api/graphs/user_object_calls.cpp
  src/api/memory/families.cpp src/api/memory/batch_calls.cpp src/api/memory/copy_calls.cpp src/api/memory/copying.cpp
  src/api/memory/export_calls.cpp src/api/memory/freeing.cpp src/api/memory/host_memory_calls.cpp
  src/api/memory/ipc_calls.cpp src/api/memory/managed_calls.cpp src/api/memory/memory_calls.cpp
  src/api/memory/pointer_calls.cpp src/api/memory/pool_calls.cpp src/api/memory/sharing.cpp
  src/api/memory/virtual_calls.cpp
  src/api/modules/families.cpp src/api/modules/function_calls.cpp src/api/modules/images.cpp
  src/api/modules/library_calls.cpp src/api/modules/link_calls.cpp src/api/modules/loading.cpp
  src/api/modules/module_calls.cpp
  src/api/textures/families.cpp src/api/textures/array_calls.cpp src/api/textures/array_format.cpp
  src/api/textures/arrays.cpp src/api/textures/mipmap_calls.cpp src/api/textures/pitched_calls.cpp
  src/api/textures/tensor_map_calls.cpp src/api/textures/texture_calls.cpp src/api/textures/texture_layout.cpp
  src/base/callers.cpp src/base/environment.cpp src/base/finding_log.cpp src/base/outbox.cpp
  src/base/released_objects.cpp src/base/threads.cpp
  src/code/clusters.cpp src/code/jit_options.cpp src/code/resources.cpp src/code/textures.cpp
  src/device/device_runner.cpp src/device/early_uses.cpp
  src/device/kernel_device.cpp src/device/pinned_watch.cpp src/device/ptx_launch.cpp
  src/device/stand_in.cpp src/device/work_checks.cpp
  src/graphs/capture.cpp src/graphs/condition.cpp src/graphs/graph.cpp src/graphs/graph_memory.cpp
  src/graphs/schedule.cpp src/graphs/task.cpp src/graphs/update.cpp src/graphs/user_object.cpp
  src/memory/address_space.cpp src/memory/advice.cpp src/memory/free_blocks.cpp src/memory/host_budget.cpp
  src/memory/memory.cpp src/memory/memory_pools.cpp src/memory/memory_sharing.cpp src/memory/page_guard.cpp
  src/memory/pageable.cpp src/memory/pool.cpp
  src/memory/shared_file.cpp src/memory/storage.cpp src/memory/transfer.cpp
  src/streams/scheduler.cpp src/streams/scheduler_running.cpp src/streams/scheduler_stamps.cpp
  src/streams/shared_event.cpp src/streams/watcher.cpp src/streams/work.cpp)
target_include_directories(misfire_fake PRIVATE src)
target_link_libraries(misfire_fake PUBLIC misfire::table misfire::hazards PRIVATE misfire::ptx misfire::sites)
misfire_take_any_enumerator(misfire_fake)
