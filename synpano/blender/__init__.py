"""The part of the generator that imports bpy. It runs only in a child process: see `synpano.session`."""
