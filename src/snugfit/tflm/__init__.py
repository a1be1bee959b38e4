"""What is known of TFLite Micro's own kernels, for the summary and for `verify`."""
