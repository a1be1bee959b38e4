"""The steps of an audio front end, in integers that equal TFLite Micro's."""
