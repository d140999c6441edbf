"""Topologies of spouts and bolts, on Storm and on Heron's simulator."""
