"""The study's variables under its own names, and the figures that it published."""

import numpy as np

from venmorph.core.types import Floats
from venmorph.training.study_table import StudyTable

PUBLISHED_ACCURACY = {
    "bart": 0.942,
    "c50": 0.938,
    "random_forest": 0.951,
    "xgboost": 0.947,
    "svm": 0.929,
    "mars": 0.935,
}
PUBLISHED_NETWORK_ACCURACY = {"original": 0.936, "diameter": 0.982, "soma": 0.946}
ALWAYS_MISSED = ("03b_spindle4aACC", "24_VEN_rapid", "14_VEN_Cox", "27o_spindle19aFI")

# Each is a column, or the ratio of two. The study ranks these sixteen for every model.
LEADING = {
    "Average branch order": ("Branch_Order$Average",),
    "Max branch order": ("Branch_Order$Maximum",),
    "Average diameter": ("Diameter$Average",),
    "Average fragmentation": ("Fragmentation$Average",),
    "Max fragmentation": ("Fragmentation$Maximum",),
    "Overall height-to-width ratio": ("Height$Maximum", "Width$Maximum"),
    "Soma height-to-width ratio": ("Soma_Height", "Soma_Width"),
    "Average length": ("Length$Average",),
    "Number of branches": ("N_branch$Total_sum",),
    "Number of stems": ("N_stems$Total_sum",),
    "Partition asymmetry": ("Partition_asymmetry$Average",),
    "Average Rall's ratio": ("Rall_Power$Average",),
    "Soma height": ("Soma_Height",),
    "Soma surface": ("Soma_surface",),
    "Soma width": ("Soma_Width",),
    "Total volume": ("Volume$Total_sum",),
}
# With the ones that only its survey of experts names.
ALL = LEADING | {
    "Total arborization surface area": ("Surface$Total_sum",),
    "Max bifurcation angle remote": ("Bif_ampl_remote$Maximum",),
    "Max Euclidean distance": ("EucDistance$Maximum",),
    "Max path distance": ("PathDistance$Maximum",),
    "Overall width": ("Width$Maximum",),
    "Overall depth": ("Depth$Maximum",),
    "Number of bifurcations": ("N_bifs$Total_sum",),
}
TRACING_ONLY: dict[str, tuple[str, ...]] = {
    "Average length": ("Length$Average",),
    "Average fragmentation": ("Fragmentation$Average",),
    "Max fragmentation": ("Fragmentation$Maximum",),
    "Fractal dimension": ("Fractal_Dim$Average",),
}
SYNONYMS = {
    "Total number of branches": "Number of branches",
    "Total number of trees": "Number of stems",
}


def matrix(table: StudyTable, variables: dict[str, tuple[str, ...]]) -> Floats:
    columns = table.columns
    return np.column_stack(
        [
            columns[name] / np.maximum(columns[over[0]], 1e-6) if over else columns[name]
            for name, *over in variables.values()
        ]
    )
