"""Read each library's fitted model into the plain arrays of `scorers`."""

import json
from typing import Any

import numpy as np

from venmorph.core.types import Floats
from venmorph.models.scorers import HingeSum, Tree, TreeSum


def from_forest(forest: Any) -> TreeSum:
    trees = [
        Tree(
            tree.children_left.tolist(),
            tree.children_right.tolist(),
            tree.feature.tolist(),
            tree.threshold.tolist(),
            (tree.value[:, 0, 1] / len(forest)).tolist(),
            tree.weighted_n_node_samples.tolist(),
        )
        for tree in (estimator.tree_ for estimator in forest)
    ]
    return TreeSum.of([trees], forest.n_features_in_, 0.0, "probability")


def from_xgboost(booster: Any) -> TreeSum:
    """Convert a booster, which must start from a base score of 0.5."""
    stored = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    trees = [
        Tree(
            tree["left_children"],
            tree["right_children"],
            tree["split_indices"],
            # XGBoost goes left strictly below the threshold, in single precision.
            np.nextafter(np.array(tree["split_conditions"], np.float32), -np.inf).tolist(),
            tree["split_conditions"],
            tree["sum_hessian"],
        )
        for tree in stored
    ]
    return TreeSum.of([trees], booster.num_features(), 0.0, "log_odds")


def from_c50(model: Any, rows: Floats) -> TreeSum:
    roots = model.ensemble_ or [model.tree_]
    trees = []
    for root in roots:
        tree = Tree([], [], [], [], [], [])
        nodes = [root]
        for node in nodes:
            counts = node.class_distribution if node.is_leaf else {}
            total = sum(counts.values())
            tree.value.append((counts.get(1, 0) / total if total else 0.5) / len(roots))
            tree.left.append(-1 if node.is_leaf else len(nodes))
            tree.right.append(len(nodes) + 1)
            tree.feature.append(node.feature_index)
            tree.threshold.append(node.threshold)
            if not node.is_leaf:
                nodes += [node.children["left"], node.children["right"]]
        trees.append(_with_cover(tree, rows))
    return TreeSum.of([trees], rows.shape[1], 0.0, "probability")


def from_bart(model: Any, rows: Floats) -> TreeSum:
    stored = json.loads(model.forest_container_mean.dump_json_string())
    forests = [stored[f"forest_{i}"] for i in range(stored["num_samples"])]
    draws = (
        (
            _with_cover(
                Tree(t["left"], t["right"], t["split_index"], t["threshold"], t["leaf_value"], []),
                rows,
            )
            for t in (forest[f"tree_{i}"] for i in range(forest["num_trees"]))
        )
        for forest in forests
    )
    return TreeSum.of(draws, rows.shape[1], float(model.y_bar), "probit")


def from_earth(model: Any) -> HingeSum:
    """Convert the terms that pruning kept, with no weights yet."""
    terms = [term for term in model.basis_ if not term.is_pruned() and term.degree() > 0]
    return HingeSum(
        feature=np.array([term.get_variable() for term in terms], int),
        knot=np.array([term.get_knot() if term.has_knot() else 0.0 for term in terms]),
        sign=np.array([1.0 - 2 * term.get_reverse() if term.has_knot() else 0.0 for term in terms]),
        weight=np.zeros(len(terms)),
        offset=0.0,
    )


def _with_cover(tree: Tree, rows: Floats) -> Tree:
    """Count the training rows that reach each node, for libraries that do not keep the counts."""
    cover = [0.0] * len(tree.left)
    open_nodes = [(0, np.ones(len(rows), bool))]
    while open_nodes:
        node, reached = open_nodes.pop()
        cover[node] = float(np.count_nonzero(reached))
        if tree.left[node] >= 0:
            goes_left = rows[:, tree.feature[node]] <= tree.threshold[node]
            open_nodes.append((tree.left[node], reached & goes_left))
            open_nodes.append((tree.right[node], reached & ~goes_left))
    return tree._replace(cover=cover)
