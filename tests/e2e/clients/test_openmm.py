"""Twenty steps of a small charged chain on OpenMM's CUDA platform, against its reference platform."""

import numpy as np
import openmm

PARTICLES = 40


def positions_after_steps(platform):
    system = openmm.System()
    bonds, charges = openmm.HarmonicBondForce(), openmm.NonbondedForce()
    charges.setNonbondedMethod(openmm.NonbondedForce.CutoffNonPeriodic)
    for index in range(PARTICLES):
        system.addParticle(12)
        charges.addParticle((-1) ** index * 0.2, 0.2, 0.5)
    for index in range(PARTICLES - 1):
        bonds.addBond(index, index + 1, 0.3, 1000)
    system.addForce(bonds)
    system.addForce(charges)

    integrator = openmm.VerletIntegrator(0.002)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform))
    context.setPositions([(0.3 * index, 0.1 * (index % 3), 0) for index in range(PARTICLES)])
    integrator.step(20)
    return np.array(context.getState(positions=True).getPositions(asNumpy=True))


np.testing.assert_allclose(positions_after_steps("CUDA"), positions_after_steps("Reference"), atol=1e-4)
print("right")
