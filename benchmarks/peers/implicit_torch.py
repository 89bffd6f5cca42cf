"""Short PyTorch twins of each table method's training step, at the sizes of `--preset paper`.

    python implicit_torch.py METHOD [--threads N]

Prints the milliseconds of a step, on made-up data with eight inputs, in 32-bit floats with fused Adam.
"""

import argparse
import json
import math
import time

import torch
import torch.nn.functional as F
from torch import nn

INPUTS, ROWS = 8, 927


def perceptron(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, 50), nn.LeakyReLU(0.2), nn.Linear(50, 50), nn.LeakyReLU(0.2), nn.Linear(50, outputs)
    )


def leaky(x):
    return F.leaky_relu(x, 0.2)


def filled(value, *shape):
    return nn.Parameter(torch.full(shape, value))


def alpha_term(y, means, variance, log_noise, alpha):
    """The mean over rows. `means` is draws by rows."""
    noise, squares = log_noise.exp(), (y - means) ** 2
    if alpha == 0:
        return (-0.5 * log_noise - (squares + variance) / (2 * noise)).mean()
    each = -0.5 * (
        alpha * log_noise + (alpha * variance / noise).log1p() + alpha * squares / (noise + alpha * variance)
    )
    return each.logsumexp(0).mean() / alpha


def cross_entropy(classifier, q, p):
    return 0.5 * (F.softplus(-classifier(q)).mean() + F.softplus(classifier(p)).mean())


def centred(values):
    mean = values.mean(0)
    return mean, (values - mean) / math.sqrt(len(values) - 1)


class Networks(nn.Module):
    """Many networks of one shape, from a row of weights for each."""

    def __init__(self, activation=leaky, hidden=(50, 50)):
        super().__init__()
        self.shapes, self.activation = list(zip((INPUTS, *hidden), (*hidden, 1), strict=True)), activation
        self.sizes = [inputs * outputs for inputs, outputs in self.shapes]
        self.biases = nn.ParameterList(filled(0.1, outputs) for _, outputs in self.shapes)

    def forward(self, x, weights):
        h = x.expand(len(weights), -1, -1)
        for weight, bias, shape in zip(weights.split(self.sizes, 1), self.biases, self.shapes, strict=True):
            h = torch.baddbmm(bias, h, weight.view(-1, *shape))
            h = self.activation(h) if shape[1] > 1 else h
        return h[..., 0]


class Bayesian(nn.Module):
    def __init__(self, **shape):
        super().__init__()
        self.networks = Networks(**shape)
        size = sum(self.networks.sizes)
        self.mean, self.log_std = nn.Parameter(0.05 * torch.randn(size)), filled(-2.5, size)

    def forward(self, x, count, noise=None):
        noise = torch.randn(count, len(self.mean)) if noise is None else noise
        return self.networks(x, torch.addcmul(self.mean, self.log_std.exp(), noise))


class NeuralSampler(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = perceptron(INPUTS, 10), perceptron(10, 10)

    def forward(self, x, count):
        return self.b(torch.randn(count, 10)) @ self.a(x).T


class Generator(nn.Module):
    def __init__(self, outputs):
        super().__init__()
        self.mean, self.log_std, self.network = filled(0.0, 100), filled(-2.5, 100), perceptron(100, outputs)

    def forward(self, count):
        return self.network(torch.addcmul(self.mean, self.log_std.exp(), torch.randn(count, 100)))


class Method(nn.Module):
    batch_size = 10

    def __init__(self, **parts):
        super().__init__()
        self.log_noise = filled(-2.0, 1)
        for name, part in parts.items():
            setattr(self, name, part)


class Sip(Method):
    def __init__(self, prior, size):
        points = nn.Parameter(torch.randn(size, INPUTS))
        super().__init__(prior=prior, points=points, generator=Generator(size), classifier=perceptron(size, 1))

    def contrast(self):
        return self.generator(100), self.prior(self.points, 100)

    def forward(self, x, y):
        u, values, size = self.generator(100), self.prior(torch.cat([self.points, x]), 100), len(self.points)
        mean, p = centred(values)
        k_zz = p[:, :size].T @ p[:, :size]
        root = torch.linalg.cholesky(k_zz + 1e-3 * k_zz.diagonal().mean() * torch.eye(size))
        cross = torch.linalg.solve_triangular(root, p[:, :size].T @ p[:, size:], upper=False)
        means = mean[size:] + (u - mean[:size]) @ torch.linalg.solve_triangular(root.T, cross, upper=True)
        variance = (p[:, size:].square().sum(0) - cross.square().sum(0)).clamp_min(0)
        kl = 0.5 * (self.classifier(u).mean() - self.classifier(values[:, :size]).mean())
        return kl / ROWS - alpha_term(y, means, variance, self.log_noise, 0.5)


class Vip(Method):
    def __init__(self):
        super().__init__(prior=Bayesian(activation=torch.tanh), centre=filled(0.0, 1, 100))
        self.root, self.noise = nn.Parameter(torch.eye(100)), torch.randn(100, len(self.prior.mean))

    def forward(self, x, y):
        (mean, p), root = centred(self.prior(x, 100, self.noise)), self.root.triu()
        kl = 0.5 * (self.centre.square().sum() + root.square().sum()) - root.diagonal().abs().log().sum()
        return kl / ROWS - alpha_term(y, mean + self.centre @ p, (root @ p).square().sum(0), self.log_noise, 0.5)


def stein_score(samples, queries=None):
    pooled = samples if queries is None else torch.cat([samples, queries])
    partners = torch.stack([pooled.roll(6 * offset + 1, 0) for offset in range(16)])
    bandwidth = math.sqrt(samples.shape[1]) * (partners - pooled).abs().flatten(0, 1).median(0).values
    x = samples / bandwidth
    gram = (-0.5 * torch.cdist(x, x) ** 2).exp()
    values, vectors = (part.flip(-1) for part in torch.linalg.eigh(gram))
    kept = max(int((values.cumsum(0) < 0.99 * values.sum()).sum()), 1)
    scaled, pull = vectors[:, :kept] / values[:kept], (gram @ x - x * gram.sum(1, keepdim=True)) / bandwidth
    near = gram if queries is None else (-0.5 * torch.cdist(queries / bandwidth, x) ** 2).exp()
    return near @ scaled @ (scaled.T @ pull)


class Fbnn(Method):
    def __init__(self, gp):
        super().__init__(posterior=Bayesian(activation=F.relu, hidden=(50,) if gp else (50, 50)))
        self.prior, self.batch_size = (None, 20) if gp else (Bayesian().requires_grad_(False), 10)

    def forward(self, x, y):
        points = torch.cat([x, 4 * torch.rand(5, INPUTS) - 2])
        values = self.posterior(points, 100)
        measured = values + 0.01 * torch.randn_like(values)
        with torch.no_grad():
            if self.prior is None:
                kernel = (-0.5 * torch.cdist(points, points) ** 2 / INPUTS).exp() + 1e-4 * torch.eye(len(points))
                prior_score = -torch.cholesky_solve(measured.T, torch.linalg.cholesky(kernel)).T
            else:
                prior_score = stein_score(self.prior(points, 100) + 0.01 * torch.randn_like(values), measured)
            difference = stein_score(measured) - prior_score
        surrogate = (measured * difference).sum(1).mean()
        return surrogate / len(y) - alpha_term(y, values[:, : len(y)], 0.0, self.log_noise, 0)


class MeanField(Method):
    def __init__(self):
        super().__init__(posterior=Bayesian(), log_prior=filled(-5.0, 1))

    def forward(self, x, y):
        mean, log_variance = self.posterior.mean, 2 * self.posterior.log_std
        kl = 0.5 * ((log_variance.exp() + mean**2) / self.log_prior.exp() + self.log_prior - log_variance).sum()
        return kl / ROWS - alpha_term(y, self.posterior(x, 10), 0.0, self.log_noise, 0)


class Adversarial(Method):
    def __init__(self, alpha):
        super().__init__(networks=Networks(), log_prior=filled(-5.0, 1), alpha=alpha)
        self.generator, self.classifier = Generator(sum(self.networks.sizes)), perceptron(sum(self.networks.sizes), 1)

    def standardised(self):
        weights = self.generator(10)
        deviations = weights - weights.detach().mean(0)
        variance = deviations.detach().square().mean(0) + 1e-10
        return weights, deviations * variance.rsqrt(), variance

    def contrast(self):
        standard = self.standardised()[1]
        return standard, torch.randn_like(standard)

    def forward(self, x, y):
        weights, standard, variance = self.standardised()
        ratio = 0.5 * (weights**2 / self.log_prior.exp() + self.log_prior - standard**2 - variance.log()).sum(1)
        kl = self.classifier(standard).mean() + ratio.mean()
        return kl / ROWS - alpha_term(y, self.networks(x, weights), torch.zeros(1), self.log_noise, self.alpha)


METHODS = {
    "sip": lambda: Sip(NeuralSampler(), 100),
    "sip-bnn": lambda: Sip(Bayesian(), 50),
    "vip": Vip,
    "fbnn": lambda: Fbnn(gp=False),
    "fbnn-gp": lambda: Fbnn(gp=True),
    "vi": MeanField,
    "avb": lambda: Adversarial(0),
    "aadm": lambda: Adversarial(0.5),
}


def time_step(name, steps=200):
    """Milliseconds by the clock and on the processor, after a warm-up."""
    method, x, y = METHODS[name](), torch.randn(ROWS, INPUTS), torch.randn(ROWS)
    learned = {key: value for key, value in method.named_parameters() if value.requires_grad}
    groups = [[value for key, value in learned.items() if key.startswith("classifier") == own] for own in (False, True)]
    main, critic = (torch.optim.Adam(group, 1e-4, fused=True) if group else None for group in groups)

    def descend(optimiser, loss):
        optimiser.zero_grad()
        loss.backward(inputs=optimiser.param_groups[0]["params"])
        optimiser.step()

    for step in range(-20, steps):
        if step == 0:
            began = time.perf_counter(), time.process_time()
        if critic:
            with torch.no_grad():
                sets = method.contrast()
            descend(critic, cross_entropy(method.classifier, *sets))
        rows = torch.randint(ROWS, (method.batch_size,))
        descend(main, method(x[rows], y[rows]))
    ended = time.perf_counter(), time.process_time()
    return {key: 1000 * (b - a) / steps for key, a, b in zip(("clock", "cpu"), began, ended, strict=True)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("methods", nargs="+", choices=METHODS)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    print(json.dumps({name: time_step(name) for name in args.methods}))
