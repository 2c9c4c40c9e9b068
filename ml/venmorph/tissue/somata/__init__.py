"""Find the centres of somata in a volume, after Checcucci et al. 2024 (BCFind-v2)."""

# The defaults, kept here so that the command line can show them without importing Dask.
DIAMETER_UM = 15.0
THRESHOLD = 0.03
TOLERANCE_UM = 15.0
BLOCK_VOXELS = 128
N_STEPS = 2000
N_TRIALS = 40

AXES = ["z_um", "y_um", "x_um"]
