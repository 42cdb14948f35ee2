\echo Use CREATE EXTENSION or ALTER EXTENSION to load this file. \quit

