"""Checking any loss: will the best decision under it be monotone?"""
