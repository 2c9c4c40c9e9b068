"""All distances between the SWC files of a folder, by CAJAL or NBLAST, in one process.

`peer.py NAME FOLDER OUT.npz` runs in the peers' own environment. Each sees the soma and the
dendrites, as venmorph does.
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import squareform

DENDRITES = [1, 3, 4]


def with_cajal(paths: list[Path]) -> np.ndarray:
    """Find the Gromov-Wasserstein distances, from 50 evenly spread points of each cell."""
    from cajal import run_gw, sample_swc, swc

    keep = swc.preprocessor_eu(DENDRITES, soma_component_only=False)
    cells = []
    for path in paths:
        within, _ = sample_swc.icdm_euclidean(keep(swc.read_swc(str(path))[0]), 50)
        cells.append((squareform(within), np.full(50, 1 / 50)))
    return run_gw.gw_pairwise_parallel(cells, num_processes=1)[0]


def with_nblast(paths: list[Path]) -> np.ndarray:
    """Find the NBLAST distances between the cells.

    NBLAST needs one pose, so each cell is turned to its principal axes, with its soma at the
    origin.
    """
    import navis

    navis.set_pbars(hide=True)
    clouds = []
    for number, path in enumerate(paths):
        cell = navis.read_swc(path)
        soma = cell.nodes.loc[cell.nodes.parent_id < 0, ["x", "y", "z"]].to_numpy()[0]
        dendrites = navis.subset_neuron(cell, cell.nodes.label.astype(int).isin(DENDRITES).values)
        xyz = dendrites.resample(5).nodes[["x", "y", "z"]].to_numpy() - soma
        xyz = xyz @ np.linalg.svd(xyz, full_matrices=False)[2].T
        cloud = navis.make_dotprops(xyz * np.sign((xyz**3).sum(axis=0)), k=5)
        cloud.id = number
        cloud.units = "um"
        clouds.append(cloud)
    scores = navis.nblast_allbyall(navis.NeuronList(clouds), n_cores=1).to_numpy()
    return 1 - (scores + scores.T) / 2


if __name__ == "__main__":
    name, folder, out = sys.argv[1:]
    peer = {"CAJAL": with_cajal, "NBLAST": with_nblast}[name]
    files = sorted(Path(folder).glob("*.swc"))
    peer(files[:3])  # Imports are not timed.
    start = time.perf_counter()
    np.savez(out, distances=peer(files), seconds=time.perf_counter() - start)
