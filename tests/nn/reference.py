"""Each network written straight from its equations, one text and one step at a time.

These read a module's weights and none of its code. A tree is a token's index or
a pair of trees.
"""

import math

import torch

ACTIVATIONS = {
    "relu": lambda z: z.clamp(min=0),
    "tanh": torch.tanh,
    "sigmoid": lambda z: 1 / (1 + (-z).exp()),
    "identity": lambda z: z,
}


def affine(layer, x):
    return layer.weight @ x + layer.bias


def attention(pool, states):
    scores = [pool.query.weight[0] @ affine(pool.hidden, h).tanh() for h in states]
    return softmax(scores)


def softmax(scores):
    total = sum(score.exp() for score in scores)
    return [score.exp() / total for score in scores]


def weighted(weights, vectors):
    return sum(w * vector for w, vector in zip(weights, vectors, strict=True))


def pooled(module, states, pooling):
    if pooling == "attention":
        return weighted(attention(module.pool, states), states)
    states = torch.stack(states)
    return states.max(0).values if pooling == "max" else states.mean(0)


def window(layer, xs, t):
    total = layer.bias
    for slot, weight in enumerate(layer.weight):
        position = t + slot - (len(layer.weight) - 1) // 2
        if 0 <= position < len(xs):
            total = total + weight @ xs[position]
    return total


def mlp(module, xs, *, per_token, depth, activation, pooling="mean", **_):
    g = ACTIVATIONS[activation]
    if per_token:
        states = [window(module.window, xs, t) for t in range(len(xs))]
        states = [g(state) for state in states] if depth else states
    else:
        states = [pooled(module, xs, pooling)]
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
    return xs if per_token else [pooled(module, xs, pooling)]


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


def gru(layer, xs):
    h = layer.weight_hh_l0.new_zeros(layer.hidden_size)
    states = []
    for x in xs:
        r_x, z_x, n_x = (layer.weight_ih_l0 @ x + layer.bias_ih_l0).chunk(3)
        r_h, z_h, n_h = (layer.weight_hh_l0 @ h + layer.bias_hh_l0).chunk(3)
        r, z = (r_x + r_h).sigmoid(), (z_x + z_h).sigmoid()
        h = z * h + (1 - z) * (n_x + r * n_h).tanh()
        states.append(h)
    return states


def simple(layer, xs, activation):
    weight = torch.cat([layer.input.weight, layer.state.weight], 1)
    h = weight.new_zeros(len(weight))
    states = []
    for x in xs:
        h = ACTIVATIONS[activation](weight @ torch.cat([x, h]) + layer.input.bias)
        states.append(h)
    return states


def rnn(module, xs, *, per_token, depth, cell, bidirectional, activation, pooling):
    def read(layer, xs):
        if cell == "simple":
            return simple(layer, xs, activation)
        return {"gru": gru, "lstm": lstm}[cell](layer, xs)

    for i in range(depth):
        ahead = read(module.forwards[i], xs)
        if bidirectional:
            back = read(module.backwards[i], xs[::-1])
            xs = [torch.cat(pair) for pair in zip(ahead, back[::-1], strict=True)]
            last = torch.cat([ahead[-1], back[-1]])
        else:
            xs, last = ahead, ahead[-1]
    if per_token:
        return xs
    return [last if pooling == "last" else pooled(module, xs, pooling)]


def bilstm(module, xs, **settings):
    return rnn(module, xs, cell="lstm", bidirectional=True, activation=None, **settings)


def normalised(layer, x):
    centred = x - x.mean()
    return centred / (centred.square().mean() + 1e-5).sqrt() * layer.weight + layer.bias


def rotated(x, position):
    blocks = []
    for i in range(0, len(x), 2):
        angle = position / 100 ** (i / len(x))
        cos, sin = math.cos(angle), math.sin(angle)
        blocks.append(x.new_tensor([[cos, -sin], [sin, cos]]))
    return torch.block_diag(*blocks) @ x


def self_attention(queries, keys, values, window_size):
    """One head."""
    keys = [rotated(key, t) for t, key in enumerate(keys)]
    for t, query in enumerate(queries):
        near = slice(max(t - window_size, 0), t + window_size + 1)
        scores = torch.stack(keys[near]) @ rotated(query, t) / math.sqrt(len(query))
        yield scores.softmax(0) @ torch.stack(values[near])


def transformer(module, xs, *, per_token, heads, window_size, pooling, **_):
    xs = [affine(module.input, x) for x in xs]
    for block in module.blocks:
        inputs = [normalised(block.attention_norm, x) for x in xs]
        parts = [affine(block.projections, x).chunk(3 * heads) for x in inputs]
        parts = list(zip(*parts, strict=True))
        outputs = [self_attention(*parts[h::heads], window_size) for h in range(heads)]
        for t, attended in enumerate(zip(*outputs, strict=True)):
            x = xs[t] + affine(block.mix, torch.cat(attended))
            hidden = affine(block.expand, normalised(block.feed_norm, x)).clamp(min=0)
            xs[t] = x + affine(block.contract, hidden)
    xs = [normalised(module.norm, x) for x in xs]
    return xs if per_token else [pooled(module, xs, pooling)]


def char_cnn(module, chars):
    """One word."""
    xs = [module.table[char] for char in chars]
    features = [
        torch.cat([window(f, xs, t) for f in module.filters.filters]).clamp(min=0)
        for t in range(len(xs))
    ]
    return pooled(module, features, "max")


def tree_cell(cell, left, right, input_gate):
    (h_left, c_left), (h_right, c_right) = left, right
    scores = affine(cell.linear, torch.cat([h_left, h_right])).split(len(h_left))
    candidate = scores[0].tanh()
    if input_gate:
        candidate = scores[4].sigmoid() * candidate
    c = scores[1].sigmoid() * c_left + scores[2].sigmoid() * c_right + candidate
    return scores[3].sigmoid() * c.tanh(), c


def in_context(module, xs, width):
    return (
        bilstm(module.context, xs, per_token=True, depth=1, pooling="max")
        if width
        else xs
    )


def treelstm(module, xs, tree, *, input_gate, context_width=0, **settings):
    xs = in_context(module, xs, context_width)

    def leaf(x):
        c, o = affine(module.leaf, x).chunk(2)
        return o.sigmoid() * c.tanh(), c

    def join(cell, left, right):
        return tree_cell(cell, left, right, input_gate)

    return over_tree(module, [leaf(x) for x in xs], tree, join, **settings)


def recursive(module, xs, tree, *, activation, context_width=0, **settings):
    xs = in_context(module, xs, context_width)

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
    return [pooled(module, [state[0] for state in states.values()], pooling)]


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
