# Temporal's dynamic configuration: the embedded server's settings, less those for its SQLite. Their reasons are in
# src/temporal/embedded/dev-server.ts.
history.transferProcessorMaxPollRPS: [{ value: 10000 }]
system.enableActivityEagerExecution: [{ value: true }]
history.transferProcessorUpdateAckInterval: [{ value: 2s }]
history.defaultWorkflowTaskTimeout: [{ value: 5s }]
history.timerProcessorMaxTimeShift: [{ value: 100ms }]
history.timerProcessorMaxPollRPS: [{ value: 1000 }]
frontend.enableCancelWorkerPollsOnShutdown: [{ value: true }]
matching.numTaskqueueReadPartitions: [{ value: 1 }]
matching.numTaskqueueWritePartitions: [{ value: 1 }]
