"""Runs float32 operators on an OpenCL device, with textures in the plan. See docs/opencl.md.

- `properties`, `presence`: what the board says of the device, and what the one present says.
- `textures`: which scope a tensor asks for, and its image in that scope.
- `support`, `lowering`, `weights`: the operators that it takes, as `dispatches` of `kernels/`.
- `sharing`: which textures share an image object, where images cannot lie over buffers.
- `inventory`: the objects that a layout needs, which `launch.jinja` lists for `host/` to create.
- `checks`: what the device requires of a layout.
"""

KIND = "opencl"
