"""Each network written straight from its equations, one text and one step at a time.

These read a module's weights and none of its code. A tree is a token's index or
a pair of trees.
"""

import torch

ACTIVATIONS = {
    "relu": lambda z: z.clamp(min=0),
    "tanh": torch.tanh,
    "sigmoid": lambda z: 1 / (1 + (-z).exp()),
}


def affine(layer, x):
    return layer.weight @ x + layer.bias


def pooled(states, pooling):
    states = torch.stack(states)
    return states.max(0).values if pooling == "max" else states.mean(0)


def window(layer, xs, t):
    total = layer.bias
    for slot, weight in enumerate(layer.weight):
        position = t + slot - (len(layer.weight) - 1) // 2
        if 0 <= position < len(xs):
            total = total + weight @ xs[position]
    return total


def mlp(module, xs, *, per_token, depth, activation, **_):
    g = ACTIVATIONS[activation]
    if per_token:
        states = [window(module.window, xs, t) for t in range(len(xs))]
        states = [g(state) for state in states] if depth else states
    else:
        states = [sum(xs) / len(xs)]
    for layer in module.layers:
        states = [g(affine(layer, state)) for state in states]
    return states


def cnn(module, xs, *, per_token, pooling, **_):
    for i, layer in enumerate(module.layers):
        features = [
            torch.cat([window(f, xs, t) for f in layer.filters]).clamp(min=0)
            for t in range(len(xs))
        ]
        xs = [x + f for x, f in zip(xs, features, strict=True)] if i else features
    return xs if per_token else [pooled(xs, pooling)]


def lstm(layer, xs):
    weight = torch.cat([layer.weight_ih_l0, layer.weight_hh_l0], 1)
    h = c = weight.new_zeros(layer.hidden_size)
    states = []
    for x in xs:
        scores = weight @ torch.cat([x, h]) + layer.bias_ih_l0 + layer.bias_hh_l0
        i, f, candidate, o = scores.chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * candidate.tanh()
        h = o.sigmoid() * c.tanh()
        states.append(h)
    return states


def bilstm(module, xs, *, per_token, pooling, **_):
    for forwards, backwards in zip(module.forwards, module.backwards, strict=True):
        pairs = zip(lstm(forwards, xs), lstm(backwards, xs[::-1])[::-1], strict=True)
        xs = [torch.cat(pair) for pair in pairs]
    return xs if per_token else [pooled(xs, pooling)]


def tree_cell(cell, left, right, input_gate):
    (h_left, c_left), (h_right, c_right) = left, right
    scores = affine(cell.linear, torch.cat([h_left, h_right])).split(len(h_left))
    candidate = scores[0].tanh()
    if input_gate:
        candidate = scores[4].sigmoid() * candidate
    c = scores[1].sigmoid() * c_left + scores[2].sigmoid() * c_right + candidate
    return scores[3].sigmoid() * c.tanh(), c


def treelstm(module, xs, tree, *, input_gate, **settings):
    def leaf(x):
        c, o = affine(module.leaf, x).chunk(2)
        return o.sigmoid() * c.tanh(), c

    def join(cell, left, right):
        return tree_cell(cell, left, right, input_gate)

    return over_tree(module, [leaf(x) for x in xs], tree, join, **settings)


def recursive(module, xs, tree, *, activation, **settings):
    def join(cell, left, right):
        joined = torch.cat([left[0], right[0]])
        return (ACTIVATIONS[activation](affine(cell.linear, joined)),)

    leaves = [(affine(module.leaf, x),) for x in xs]
    return over_tree(module, leaves, tree, join, **settings)


def over_tree(module, leaves, tree, join, *, per_token, pooling):
    """A state is a tuple that begins with `h`."""
    states = {}

    def up(node):
        if isinstance(node, int):
            states[node] = leaves[node]
        else:
            states[node] = join(module.up, up(node[0]), up(node[1]))
        return states[node]

    def down(node, before, after):
        if isinstance(node, int):
            joined = torch.cat([states[node][0], before[0], after[0]])
            return [affine(module.token, joined).clamp(min=0)]
        left, right = node
        after_left = join(module.after, states[right], after)
        before_right = join(module.before, before, states[left])
        return down(left, before, after_left) + down(right, before_right, after)

    root = up(tree)
    if per_token:
        nothing = tuple(map(torch.zeros_like, root))
        return down(tree, nothing, nothing)
    if pooling == "root":
        return [root[0]]
    return [pooled([state[0] for state in states.values()], pooling)]


def depths(tree, depth=0):
    """The depth of each node, from left to right."""
    if isinstance(tree, int):
        return [depth]
    return [*depths(tree[0], depth + 1), depth, *depths(tree[1], depth + 1)]


def make_tree(start, end, choose_cut):
    """The tree in which `choose_cut(start, end)` splits each phrase."""
    if end - start == 1:
        return start
    cut = choose_cut(start, end)
    return make_tree(start, cut, choose_cut), make_tree(cut, end, choose_cut)
