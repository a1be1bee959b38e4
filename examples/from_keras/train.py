"""Trains a gesture classifier in Keras, and exports it in int8 as `gestures.tflite`.

It also writes new windows to `windows.bin`, and Keras's scores for them to `keras.txt`.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from gestures import record

keras.utils.set_random_seed(0)
random = np.random.default_rng(0)
windows, labels = record(2000, random)

motion = keras.Input((64, 3), name="motion")
x = keras.layers.Conv1D(16, 5, activation="relu")(motion)
x = keras.layers.Conv1D(24, 5, strides=2, activation="relu")(x)
x = keras.layers.GlobalMaxPooling1D()(x)
scores = keras.layers.Dense(4, activation="softmax")(x)
model = keras.Model(motion, {"scores": scores})

model.compile(keras.optimizers.Adam(0.01), {"scores": "sparse_categorical_crossentropy"})
model.fit(windows, {"scores": labels}, epochs=5, verbose=0)

one_window = keras.InputSpec("float32", (1, 64, 3), name="motion")
model.export("saved_model", input_signature=[one_window], verbose=False)

converter = tf.lite.TFLiteConverter.from_saved_model("saved_model")
converter.optimizations = [tf.lite.Optimize.DEFAULT]
converter.representative_dataset = lambda: ({"motion": w[None]} for w in windows[:200])
converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
converter.inference_input_type = converter.inference_output_type = tf.int8
Path("gestures.tflite").write_bytes(converter.convert())

windows, labels = record(200, random)
answers = model.predict(windows, verbose=0)["scores"]
windows.tofile("windows.bin")
np.savetxt("keras.txt", answers, "%f")
print(f"Keras gets {np.sum(answers.argmax(1) == labels)} of {len(labels)} new windows right.")
