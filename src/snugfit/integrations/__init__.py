"""Plans for other runtimes: TFLite Micro and TVM."""
