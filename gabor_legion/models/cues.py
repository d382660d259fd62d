"""The evidence that two classes are different textures."""

import numpy as np

from gabor_legion.models.gaussians import whiten
from gabor_legion.models.textures import Textures

_DRIFT = 0.05
_SHADING = 1.0
_FULL = 128 * 128


def _log(x, floor=0.01):
    return np.log(np.maximum(x, 0) + floor)


def _ms(x):
    return (x * x).mean(axis=tuple(range(1, x.ndim))) if x[0].size else np.zeros(len(x))


def _ss(x):
    return (x * x).sum(axis=1)


def distances(t):
    m, L = t.models, t.layout
    floor = np.full(L.size, _DRIFT, np.float32)
    floor[L.lightness] = _SHADING
    y = m.mean @ whiten(m.pooled[None], floor)[0][0].T
    return np.maximum(_ss(y)[:, None] + _ss(y) - 2 * y @ y.T, 0)


def candidates(t):
    K = len(t)
    d = distances(t)
    a, b = t.borders.pairs.T
    d[a, b] = d[b, a] = np.inf
    np.fill_diagonal(d, np.inf)
    near = np.argsort(d, axis=1)[:, :2]
    me = np.broadcast_to(np.arange(K)[:, None], near.shape)
    ok = np.isfinite(d[me, near])
    keys = np.unique(np.minimum(me, near)[ok] * K + np.maximum(me, near)[ok])
    return np.concatenate([t.borders.pairs, np.stack(np.divmod(keys, K), axis=1)])


def cues(t: Textures, pairs):
    m, L, B = t.models, t.layout, t.borders
    a, b = pairs.T
    T = len(B.pairs)
    floor = np.full(L.size, _DRIFT, np.float32)
    floor[L.lightness] = _SHADING
    C = m.covariance
    W, ld = whiten((C[a] + C[b]) / 2, floor)
    own = whiten(C, floor)[1]
    gap = m.mean[a] - m.mean[b]
    z = (W @ gap[..., None])[..., 0]
    maha = _ss(z)
    var = ld - (own[a] + own[b]) / 2
    n = m.count
    per = np.bincount(B.pairs.ravel(), B.length.repeat(2), len(t))
    thick = np.minimum(n / (per + np.sqrt(n)), 32)
    s, l = np.where(n[a] < n[b], a, b), np.where(n[a] < n[b], b, a)
    V = np.maximum(np.diagonal(m.scatter, axis1=1, axis2=2) / n[:, None], 0)
    S = np.maximum(t.block_squares / n[:, None] - m.mean**2, 0)
    v, sl = (V[a] + V[b]) / 2, (S[a] + S[b]) / 2
    vmin, smin = np.minimum(V[a], V[b]), np.minimum(S[a], S[b])
    G = gap[:, L.gabor].reshape(len(a), L.frequencies, L.angles)
    byf = G.mean(2)
    ori = G - byf[..., None]
    fine = slice(0, L.angles * max(L.frequencies * 3 // 7, 1))
    sp = gap[:, L.spots]
    li = L.lightness
    d = distances(t)
    far = (np.sqrt(d) @ n) / (n.sum() - n + 1)
    c = {}
    c["bhat"] = _log(maha / 8 + var)
    c["maha"] = _log(maha, 0.1)
    c["var"] = _log(var)
    c["mahap"] = _log(d[a, b], 0.1)
    c["ctx"] = _log(np.sqrt(d[a, b]) / ((far[a] + far[b]) / 2 + 0.1), 0.1)
    c["ctxfar"] = _log((far[a] + far[b]) / 2, 1)
    c["nsmall"] = np.log(np.minimum(n[s], _FULL / 2) / 1000)
    c["nlarge"] = np.log(np.minimum(n[l], _FULL) / 1000)
    c["area"] = np.log(np.minimum(n[s], _FULL / 2) / min(n.sum(), _FULL))
    c["arealarge"] = np.minimum(n[l], _FULL) / min(n.sum(), _FULL)
    c["thickmin"] = np.log(np.minimum(thick[a], thick[b]))
    c["thickmax"] = np.log(np.maximum(thick[a], thick[b]))
    c["energy"] = _log(byf.mean(1) ** 2)
    c["eshape"] = _log(byf.var(1), 0.003)
    c["ori"] = _log(_ms(ori), 0.003)
    c["ofine"] = _log(_ms(ori[:, :3]), 0.003)
    c["efine"] = _log(_ms(byf[:, :2]))
    c["skew"] = _log(_ms(sp[:, ::2] - sp[:, 1::2]), 0.002)
    c["col"] = _log(_ss(gap[:, L.tint] / np.sqrt(v[:, L.tint] + 0.003)), 0.3)
    c["colmin"] = _log(_ss(gap[:, L.tint] / np.sqrt(smin[:, L.tint] + 0.003)), 0.3)
    c["colabs"] = _log(_ss(gap[:, L.tint]), 0.02)
    c["tintc"] = _log(_ms(gap[:, L.tint_contrast]), 0.02)
    c["light"] = _log(gap[:, li] ** 2 / (v[:, li] + 0.02), 0.3)
    c["lightabs"] = _log(gap[:, li] ** 2, 0.1)
    c["diagslow"] = _log(_ms(gap / np.sqrt(sl + 0.003)), 0.05)
    c["fineslow"] = _log(_ms((gap / np.sqrt(sl + 0.003))[:, fine]), 0.05)
    c["minslow"] = _log(_ms(gap / np.sqrt(smin + 0.003)), 0.05)
    c["maxslow"] = _log((gap**2 / (sl + 0.003)).max(1), 0.05)
    un = _log(S[:, fine].mean(1), 0.003)
    c["unevenmin"], c["unevenmax"] = np.minimum(un[a], un[b]), np.maximum(un[a], un[b])
    c["unevenlarge"] = un[l]
    c["spread"] = _log(np.abs(un[a] - un[b]), 0.2)
    c["spreadall"] = _log(_ms(np.log((V[a] + 0.003) / (V[b] + 0.003))), 0.02)
    c["spreadslow"] = _log(_ms(np.log((S[a] + 0.003) / (S[b] + 0.003))), 0.05)
    c["lightvar"] = _log(sl[:, li], 0.02)
    c["tintvar"] = _log(sl[:, L.tint].sum(1), 0.02)
    e = m.mean[:, L.gabor].mean(1)
    c["emin"], c["emax"] = np.minimum(e[a], e[b]), np.maximum(e[a], e[b])
    k = {}
    if T:
        a, b, s, gap, v, sl = a[:T], b[:T], s[:T], gap[:T], v[:T], sl[:T]
        sides = B.sides / B.length[:, None, None, None]
        step = sides[:, 0] - sides[:, 1]
        ws = step @ W[:T].transpose(0, 2, 1)
        sharp = np.einsum("pdk,pk->pd", ws, z[:T]) / (maha[:T, None] + 0.1)
        for i in range(3):
            k[f"sharp{i}"] = _log(sharp[:, i], 0.05)
            k[f"stepz{i}"] = _log(_ss(ws[:, i]), 0.05)
            k[f"stepfine{i}"] = _log(_ms(step[:, i, fine]), 0.003)
            k[f"stepslow{i}"] = _log(_ms(step[:, i] / np.sqrt(sl + 0.003)), 0.03)
            k[f"stepcol{i}"] = _log(_ss(step[:, i, L.tint] / np.sqrt(v[:, L.tint] + 0.003)), 0.1)
            k[f"steplight{i}"] = _log(step[:, i, li] ** 2 / (v[:, li] + 0.02), 0.1)
            k[f"steptc{i}"] = _log(_ms(step[:, i, L.tint_contrast]), 0.01)
            SG = step[:, i, L.gabor].reshape(T, L.frequencies, L.angles)
            k[f"stepori{i}"] = _log(SG[:, :3].var(2).mean(1), 0.003)
            k[f"stepshape{i}"] = _log(SG.mean(2).var(1), 0.003)
        k["focus"] = np.einsum("pk,pk->p", ws[:, 1], ws[:, 2]) / (_ss(ws[:, 2]) + 0.1)
        k["focus0"] = np.einsum("pk,pk->p", ws[:, 0], ws[:, 2]) / (_ss(ws[:, 2]) + 0.1)
        ridge = sides[:, :, 0].mean(1) - sides[:, :, 2].mean(1)
        k["ridge"] = ridge[:, fine].mean(1)
        k["ridgeall"] = ridge[:, L.gabor].mean(1)
        k["ridgetint"] = ridge[:, L.tint_contrast].sum(1) / max(2 * L.tints, 1)
        k["ridgelight"] = ridge[:, li]
        k["len"] = np.log(np.minimum(B.length, 256))
        k["lenshare"] = B.length / (per[s] + np.sqrt(n[s]))
        k["lenrel"] = np.log(B.length / np.sqrt(n[s]))
    return c, k
